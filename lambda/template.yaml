AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Keeps the copies in one DynamoDB table right from its stream.

Parameters:
  TableName:
    Type: String
    AllowedPattern: "[A-Za-z0-9_.-]{3,255}"
  TableAlias:
    Type: String
    Description: What the rules file calls the table.
    AllowedPattern: "[^ ]+"
  StreamArn:
    Type: String
    Description: The table's LatestStreamArn. Its view must be NEW_AND_OLD_IMAGES.
  Options:
    Type: String
    Default: ""
    Description: More flags for `prejoin lambda`, such as --max-wcu 200.
  Architecture:
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
    Description: That of the machine on which the zip was built.

Resources:
  Function:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../build/prejoin-lambda.zip
      Runtime: provided.al2023
      Handler: bootstrap
      Architectures:
        - Ref: Architecture
      # Most of its time is spent waiting, which is billed by memory. This holds the keys of the largest fan-out.
      MemorySize: 512
      Timeout: 900
      Role:
        Fn::GetAtt: [Role, Arn]
      LoggingConfig:
        LogGroup:
          Ref: Logs
      Environment:
        Variables:
          PREJOIN_OPTIONS:
            Fn::Sub: --table ${TableAlias}=${TableName} ${Options}
      Events:
        Stream:
          Type: DynamoDB
          Properties:
            Stream:
              Ref: StreamArn
            StartingPosition: TRIM_HORIZON
            # A batch with a changed source waits for the sweep, so large batches keep a busy shard from falling behind.
            BatchSize: 10000
            MaximumBatchingWindowInSeconds: 1
            # Without this, Lambda takes a batch with unfinished records for a success.
            FunctionResponseTypes: [ReportBatchItemFailures]
            MaximumRetryAttempts: -1
            # Short of the stream's 24 hours, so that a batch that never succeeds reaches the queue.
            MaximumRecordAgeInSeconds: 82800
            DestinationConfig:
              OnFailure:
                Destination:
                  Fn::GetAtt: [DroppedBatches, Arn]

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
            Action: sts:AssumeRole
      Policies:
        - PolicyName: prejoin
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ReadAndRepair
                Effect: Allow
                Action:
                  - dynamodb:DescribeTable
                  - dynamodb:DescribeTimeToLive
                  - dynamodb:BatchGetItem
                  - dynamodb:UpdateItem
                  - dynamodb:Scan # of a sample, to catch a misspelt rule; and for --allow-scan
                Resource:
                  Fn::Sub: arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${TableName}
              - Sid: FindHolders
                Effect: Allow
                Action: ["dynamodb:Query"]
                Resource:
                  - Fn::Sub: arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${TableName}
                  - Fn::Sub: arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${TableName}/index/*
              - Sid: FollowStream
                Effect: Allow
                Action:
                  - dynamodb:DescribeStream
                  - dynamodb:GetShardIterator
                  - dynamodb:GetRecords
                Resource:
                  Ref: StreamArn
              - Sid: ListStreams # Lambda's poller asks for it, and it takes no narrower resource
                Effect: Allow
                Action: ["dynamodb:ListStreams"]
                Resource: "*"
              - Sid: Log
                Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource:
                  Fn::GetAtt: [Logs, Arn]
              - Sid: ReportDroppedBatches
                Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource:
                  Fn::GetAtt: [DroppedBatches, Arn]

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

  DroppedBatches:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600

  DroppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Lambda gave up on some changes. Run `prejoin audit`, repair what it finds, and purge the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions:
        - Name: QueueName
          Value:
            Fn::GetAtt: [DroppedBatches, QueueName]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching

  UnrepairedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Some copies could not be repaired. The function's log names each, and `prejoin audit` lists them.
      Namespace: prejoin
      MetricName: unrepaired
      Dimensions:
        - Name: function
          Value:
            Ref: Function
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching

  BehindAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Copies are over an hour behind. The function's log says why.
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions:
        - Name: FunctionName
          Value:
            Ref: Function
      Statistic: Maximum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 3600000
      TreatMissingData: notBreaching
